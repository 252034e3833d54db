apiVersion: apps/v1
kind: Deployment
metadata:
  name: karpenter
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate: {maxUnavailable: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: karpenter-ibm}
  template:
    metadata:
      labels: {app.kubernetes.io/name: karpenter-ibm}
    spec:
      serviceAccountName: karpenter
      priorityClassName: system-cluster-critical
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity:
        # Never on a node that it could remove itself.
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: karpenter.sh/nodepool, operator: DoesNotExist}]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: karpenter-ibm}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ printf "%s:%s" .Values.image.repository (toString .Values.image.tag) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --namespace={{ .Release.Namespace }}
            {{- if .Values.privateEndpoints }}
            - --ibm-private-endpoints
            {{- end }}
            {{- with .Values.trustedProfileID }}
            - {{ printf "--ibm-trusted-profile=%s" . | quote }}
            {{- end }}
            {{- range .Values.controller.args }}
            - {{ . | quote }}
            {{- end }}
          {{- with .Values.controller.env }}
          env:
            {{- range $name, $value := . }}
            - {name: {{ $name | quote }}, value: {{ toString $value | quote }}}
            {{- end }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            initialDelaySeconds: 30
            timeoutSeconds: 30
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 30
          resources: {{ toJson .Values.controller.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- if .Values.trustedProfileID }}
          volumeMounts:
            - {name: iam-token, mountPath: /var/run/secrets/tokens, readOnly: true}
      volumes:
        - name: iam-token
          projected:
            sources:
              - serviceAccountToken: {path: sa-token, audience: iam, expirationSeconds: 3600}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: karpenter
  namespace: {{ .Release.Namespace | quote }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: karpenter-ibm}
---
apiVersion: v1
kind: Service
metadata:
  name: karpenter
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: karpenter-ibm}
spec:
  selector: {app.kubernetes.io/name: karpenter-ibm}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
