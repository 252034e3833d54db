package nsxsim_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"

	"github.com/joinery/joinery/network/nsx/nsxsim"
)

// A route that a certificate made can be deleted by an administrator only with X-Allow-Overwrite.
func Example() {
	server := nsxsim.Start(nsxsim.Options{})
	defer server.Close()
	server.SetGateway(nsxsim.NewGateway("pods", "195.115.4.1/24"))
	server.SetRoute("pods", nsxsim.Route{ID: "r", Network: "100.96.1.0/24", Principal: "cloud-provider"})

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(server.CA)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}}
	for _, overwrite := range []string{"false", "true"} {
		request, _ := http.NewRequest(http.MethodDelete, "https://"+server.Host+"/policy/api/v1/infra/tier-1s/pods/static-routes/r", nil)
		request.SetBasicAuth(nsxsim.Username, nsxsim.Password)
		request.Header.Set("X-Allow-Overwrite", overwrite)
		response, err := client.Do(request)
		if err != nil {
			fmt.Println(err)
			return
		}
		_ = response.Body.Close()
		fmt.Println(response.Status, len(server.Routes("pods")))
	}
	// Output:
	// 400 Bad Request 1
	// 200 OK 0
}
