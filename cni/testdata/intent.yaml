apiVersion: joinery/v1alpha1
kind: PolicyIntent
metadata:
  name: shop
spec:
  tiers:
    - {name: compliance, priority: 120}
  policies:
    - name: no-mail
      tier: compliance
      priority: 10
      except:
        - {namespaces: [shop], labels: {app: mailer}}
      egress:
        - action: deny
          peers:
            - {cidr: 198.51.100.0/24, except: [198.51.100.25/32]}
            - cidr: 2001:db8::/32
          ports: [tcp/25, tcp/465-587]
    - name: database
      tier: namespace
      subjects:
        - {namespaces: [shop], labels: {app: db}}
      allowDNS: true
      ingress:
        - action: allow
          peers:
            - pods: {namespaces: [shop], labels: {app: web}}
          ports: [tcp/5432]
