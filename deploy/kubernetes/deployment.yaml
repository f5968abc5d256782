apiVersion: apps/v1
kind: Deployment
metadata:
  name: treeserve
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: treeserve
  template:
    metadata:
      labels:
        app.kubernetes.io/name: treeserve
    spec:
      automountServiceAccountToken: false
      # The Service would otherwise set TREESERVE_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: treeserve
          image: treeserve
          ports:
            - name: http
              containerPort: 8000
          env:
            - name: TREESERVE_STORE
              valueFrom:
                secretKeyRef: {name: treeserve, key: store}
            - name: TREESERVE_API_KEY
              valueFrom:
                secretKeyRef: {name: treeserve, key: api-key}
            - name: TREESERVE_PREDICT_KEY
              valueFrom:
                secretKeyRef: {name: treeserve, key: predict-key, optional: true}
            - name: NUMBA_NUM_THREADS
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          # Only start-up waits for the store. If it goes away later, every replica would turn
          # unready at once, although each still predicts from the models that it has loaded.
          startupProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            # Lets the Service stop sending requests before SIGTERM arrives.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
