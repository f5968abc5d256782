apiVersion: v1
kind: Service
metadata:
  name: treeserve
spec:
  selector:
    app.kubernetes.io/name: treeserve
  ports:
    - name: http
      port: 8000
      targetPort: http
