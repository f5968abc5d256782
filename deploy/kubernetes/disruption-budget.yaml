apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: treeserve
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: treeserve
