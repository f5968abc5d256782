"""Admitting, running and queueing trainings."""
