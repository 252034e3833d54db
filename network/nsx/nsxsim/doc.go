// Package nsxsim simulates the part of NSX's Policy API that routable pods use, over HTTPS on loopback:
// Tier-1 gateways, segments, DHCP profiles, static routes and their realization, and VMware Cloud's token exchange.
//
// It follows the API's documentation and the vSphere cloud provider's use of it, and shares
// no code with package nsx. It has not been compared with a real NSX manager.
package nsxsim
