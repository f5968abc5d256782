"""Numerics: tables in, trees and predictions out. Knows nothing of HTTP, JSON or storage."""
