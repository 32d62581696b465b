apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: cordon
handler: cordon
# Where only some nodes have the runtime, label those and uncomment this.
# scheduling:
#   nodeSelector:
#     dev.cordon/runtime: "true"
