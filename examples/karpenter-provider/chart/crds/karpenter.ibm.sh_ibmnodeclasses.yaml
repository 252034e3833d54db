---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: ibmnodeclasses.karpenter.ibm.sh
spec:
  group: karpenter.ibm.sh
  names:
    categories:
    - karpenter
    kind: IBMNodeClass
    listKind: IBMNodeClassList
    plural: ibmnodeclasses
    shortNames:
    - ibmnc
    singular: ibmnodeclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.region
      name: Region
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.status=="False")].message
      name: Problem
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: IBMNodeClass says where and how nodes are launched in IBM Cloud
          VPC.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: IBMNodeClassSpec is what the user asks for. Region, VPC and
              image are enough.
            properties:
              apiServerEndpoint:
                description: The URL at which nodes reach the API server. The default
                  is the cluster's internal endpoint.
                maxLength: 300
                type: string
                x-kubernetes-validations:
                - message: must be an https URL such as https://10.0.0.4:6443; leave
                    it out to have it discovered
                  rule: isURL(self) && url(self).getScheme() == 'https' && !self.contains('<')
              image:
                description: The boot image, by ID or name. Its architecture limits
                  the profiles.
                minLength: 1
                type: string
              instanceProfile:
                description: Allows only this profile, such as bx2-4x16.
                type: string
              instanceRequirements:
                description: Narrows the profiles that NodePools choose from.
                properties:
                  architecture:
                    description: The CPU architecture. IBM Cloud VPC has no arm64
                      profile.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    type: string
                  maximumHourlyPrice:
                    description: The highest price in US dollars an hour, such as
                      "1.00". A profile of unknown price never passes it.
                    maxLength: 24
                    type: string
                    x-kubernetes-validations:
                    - message: must be a number of US dollars with no comma or sign,
                        such as 1.00
                      rule: self.matches('^ *[$]?([0-9]+[.]?[0-9]*|[.][0-9]+) *$')
                  minimumCPU:
                    description: The fewest vCPUs.
                    format: int32
                    minimum: 1
                    type: integer
                  minimumMemory:
                    description: The least memory, in GiB.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              region:
                description: The IBM Cloud region, such as eu-de.
                maxLength: 32
                pattern: ^[a-z]{2}-[a-z]+$
                type: string
              securityGroups:
                description: Security groups, by ID or name. The default is the VPC's
                  default group.
                items:
                  type: string
                maxItems: 5
                type: array
              subnet:
                description: Keeps nodes in one subnet, by ID or name. The default
                  is every subnet of the VPC.
                type: string
              userData:
                description: A script or cloud-config that runs before the node joins.
                type: string
              vpc:
                description: The VPC, by ID or name.
                minLength: 1
                type: string
              zone:
                description: Keeps nodes in one zone. The default is every zone that
                  has a subnet.
                maxLength: 40
                type: string
            required:
            - image
            - region
            - vpc
            type: object
            x-kubernetes-validations:
            - message: set instanceProfile or instanceRequirements, not both
              rule: '!has(self.instanceProfile) || !has(self.instanceRequirements)'
            - message: zone must be in the region, as eu-de-1 is in eu-de
              rule: '!has(self.zone) || self.zone.startsWith(self.region + ''-'')'
          status:
            description: IBMNodeClassStatus is what the spec's names resolved to.
            properties:
              apiServerEndpoint:
                description: The URL that nodes are given.
                type: string
              conditions:
                description: Ready, and the conditions that it is made of.
                items:
                  description: Condition aliases the upstream type and adds additional
                    helper methods
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              image:
                description: The boot image.
                properties:
                  id:
                    type: string
                  name:
                    type: string
                required:
                - id
                - name
                type: object
              securityGroups:
                description: The security groups that nodes get.
                items:
                  description: Resource is something in IBM Cloud.
                  properties:
                    id:
                      type: string
                    name:
                      type: string
                  required:
                  - id
                  - name
                  type: object
                type: array
              subnets:
                description: The subnets that nodes may be placed in.
                items:
                  description: Subnet is a subnet and its zone.
                  properties:
                    id:
                      type: string
                    name:
                      type: string
                    zone:
                      type: string
                  required:
                  - id
                  - name
                  - zone
                  type: object
                type: array
              vpc:
                description: The VPC.
                properties:
                  id:
                    type: string
                  name:
                    type: string
                required:
                - id
                - name
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
