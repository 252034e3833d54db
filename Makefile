CONTROLLER_GEN := go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0
PROVIDER := examples/karpenter-provider

IMAGE ?= karpenter-provider:latest
ARCH ?= $(shell go env GOARCH)

.PHONY: demo test lab lint generate image

# Pending pods become Ready nodes. Example: make demo DEMOFLAGS='--pods 60'
demo:
	go build -o bin/ ./$(PROVIDER)
	bin/karpenter-provider demo $(DEMOFLAGS)

# Example: make test TESTFLAGS=-race
test:
	go test -timeout 30m $(TESTFLAGS) ./...

# Real guests join a real control plane; needs root. Example: make lab LABFLAGS='-run Proxy'
lab:
	JOINERY_LAB=1 go test -v -count=1 -timeout 45m $(LABFLAGS) ./internal/lab

lint:
	go vet ./...
	golangci-lint run ./...

generate:
	$(CONTROLLER_GEN) object crd paths=./$(PROVIDER)/api/... output:crd:dir=$(PROVIDER)/chart/crds
	go run ./$(PROVIDER)/internal/reference $(PROVIDER)/chart/crds/karpenter.ibm.sh_ibmnodeclasses.yaml > docs/nodeclass.md

# The provider's container image, built without a daemon. Example: make image IMAGE=registry.example.com/karpenter-provider:0.1.0
image:
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -ldflags='-s -w' -o bin/linux-$(ARCH)/ ./$(PROVIDER)
	go run ./$(PROVIDER)/internal/image -program bin/linux-$(ARCH)/karpenter-provider -arch $(ARCH) -tag $(IMAGE) -o bin/karpenter-provider.tar
