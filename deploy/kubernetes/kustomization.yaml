# Replicas on a PostgreSQL that you provide. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
images:
  - name: treeserve
    newName: registry.example.com/treeserve
    newTag: 0.1.0
