apiVersion: batch/v1
kind: Job
metadata:
  name: cordon-example
spec:
  # A retry would get a new deadline.
  backoffLimit: 0
  template:
    metadata:
      annotations:
        dev.cordon.deadline: 10m
    spec:
      runtimeClassName: cordon
      restartPolicy: Never
      # The Pod cannot reach the API server, so the token could only leak.
      automountServiceAccountToken: false
      containers:
        - name: main
          image: busybox
          command: [sh, -c, 'echo "links: $(ls /sys/class/net)" | tee result']
          workingDir: /work
          resources:
            limits: {memory: 256Mi, cpu: "1"}
          volumeMounts:
            - {name: work, mountPath: /work}
      volumes:
        - name: work
          emptyDir: {sizeLimit: 1Gi}
