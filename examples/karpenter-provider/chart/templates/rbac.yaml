{{- if not (.Files.Glob "crds/karpenter.sh_*") }}
{{- fail "this directory lacks Karpenter's CRDs: install the chart that `karpenter-provider chart DIR` writes" }}
{{- end }}
{{ .Files.Get "files/rbac.yaml"
  | replace "namespace: karpenter" (printf "namespace: %q" .Release.Namespace)
  | replace "serviceaccount:karpenter:" (printf "serviceaccount:%s:" .Release.Namespace) }}
