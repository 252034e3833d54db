package kkp_test

import (
	"fmt"

	"github.com/joinery/joinery"
	"github.com/joinery/joinery/proxy"
	"github.com/joinery/joinery/proxy/kkp"
)

const exampleSeed = `apiVersion: kubermatic.k8c.io/v1
kind: Seed
metadata: {name: europe}
spec:
  proxySettings:
    httpProxy: http://proxy.example.com:3128 # run by the network team
  datacenters:
    hamburg:
      country: DE
`

func Example() {
	settings, _ := proxy.Parse(proxy.Input{NoProxy: "*.svc; *.local; localhost; 127.0.0.1"})
	hamburg := kkp.Selection{Datacenter: "hamburg"}
	seed := joinery.File{Name: "seed.yaml", Data: []byte(exampleSeed)}
	written, _ := kkp.Write(seed, settings, proxy.LevelDatacenter, hamburg)
	fmt.Print(written)

	objects, _ := kkp.Read([]joinery.File{{Name: seed.Name, Data: []byte(written)}})
	nodes, _ := objects.Resolve(proxy.ForNode, hamburg)
	fmt.Println(nodes.Sources)
	// Output:
	// apiVersion: kubermatic.k8c.io/v1
	// kind: Seed
	// metadata: {name: europe}
	// spec:
	//   proxySettings:
	//     httpProxy: http://proxy.example.com:3128 # run by the network team
	//   datacenters:
	//     hamburg:
	//       country: DE
	//       node:
	//         noProxy: ".svc,.local,localhost,127.0.0.1"
	// map[httpProxy:seed httpsProxy:seed noProxy:datacenter]
}
