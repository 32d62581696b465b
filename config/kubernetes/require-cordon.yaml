# Refuses a Pod without the class in each namespace that has the label:
#   kubectl label namespace NAME dev.cordon/required=true
# A Pod's class cannot be changed, so creation is all there is to check.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: require-cordon
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  validations:
    - expression: has(object.spec.runtimeClassName) && object.spec.runtimeClassName == 'cordon'
      message: "Pods in this namespace must set runtimeClassName: cordon"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: require-cordon
spec:
  policyName: require-cordon
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels:
        dev.cordon/required: "true"
