// Command image packs a static program into a container image archive, which crane, skopeo, docker and ctr all read.
//
// It uses only the standard library, because an image library would raise module versions for everyone who imports Joinery.
package main

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
)

func main() {
	program := flag.String("program", "", "the static program")
	roots := flag.String("ca-certificates", "/etc/ssl/certs/ca-certificates.crt", "the CAs that the image trusts")
	architecture := flag.String("arch", runtime.GOARCH, "the program's architecture")
	tag := flag.String("tag", "karpenter-provider:latest", "the image's name")
	output := flag.String("o", "image.tar", "the archive to write")
	flag.Parse()

	binary, binaryErr := os.ReadFile(*program)
	certificates, certificatesErr := os.ReadFile(*roots)
	image, packErr := pack(binary, certificates, *architecture, *tag)
	if err := errors.Join(binaryErr, certificatesErr, packErr); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(*output, image, 0o600); err != nil {
		log.Fatal(err)
	}
}

type imageConfig struct {
	Architecture string `json:"architecture"`
	OS           string `json:"os"`
	Config       struct {
		User       string
		Entrypoint []string
	} `json:"config"`
	RootFS struct {
		Type    string   `json:"type"`
		DiffIDs []string `json:"diff_ids"`
	} `json:"rootfs"`
}

type manifest struct {
	Config           string
	RepoTags, Layers []string
}

// pack holds no timestamp, so equal inputs give equal bytes.
func pack(program, certificates []byte, architecture, tag string) ([]byte, error) {
	layer, layerErr := archive(file{"karpenter-provider", 0o755, program}, file{"etc/ssl/certs/ca-certificates.crt", 0o644, certificates})
	config := imageConfig{Architecture: architecture, OS: "linux"}
	config.Config.User, config.Config.Entrypoint = "65532:65532", []string{"/karpenter-provider"}
	config.RootFS.Type, config.RootFS.DiffIDs = "layers", []string{fmt.Sprintf("sha256:%x", sha256.Sum256(layer))}
	configJSON, configErr := json.Marshal(config)
	manifestJSON, manifestErr := json.Marshal([]manifest{{"config.json", []string{tag}, []string{"layer.tar"}}})
	image, err := archive(file{"manifest.json", 0o644, manifestJSON}, file{"config.json", 0o644, configJSON}, file{"layer.tar", 0o644, layer})
	return image, errors.Join(layerErr, configErr, manifestErr, err)
}

type file struct {
	name    string
	mode    int64
	content []byte
}

func archive(files ...file) ([]byte, error) {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, f := range files {
		if err := writer.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.content))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return out.Bytes(), err
}
