package ibmsim_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/joinery/joinery/ibmcloud/ibmsim"
)

func TestOverrideAnswersOnlyMatchingCallsUntilItIsRemoved(t *testing.T) {
	c := start(t, ibmsim.Options{})
	remove := c.sim.Override(ibmsim.Override{
		Operations: []string{"create_instance"},
		Containing: `"name":"web"`,
		Status:     http.StatusForbidden,
		Code:       "not_authorized",
	})

	status, reply := c.do("POST", "/v1/instances?"+version, prototype())
	assert.Equal(t, http.StatusForbidden, status)
	assert.Contains(t, reply, "not_authorized")
	assert.Empty(t, c.sim.Instances())

	status, _ = c.do("POST", "/v1/instances?"+version, prototype(`"web"`, `"other"`))
	assert.Equal(t, http.StatusCreated, status)

	remove()
	status, _ = c.do("POST", "/v1/instances?"+version, prototype())
	assert.Equal(t, http.StatusCreated, status)
	assert.Equal(t, 1, c.sim.Failures()[ibmsim.FaultOverride])
}

func TestOverrideIsUsedUpAfterItsTimes(t *testing.T) {
	c := start(t, ibmsim.Options{})
	const empty = `{"vpcs":[]}`
	c.sim.Override(ibmsim.Override{Operations: []string{"list_vpcs"}, Status: http.StatusOK, Body: empty, Times: 2})

	for range 2 {
		_, reply := c.do("GET", "/v1/vpcs?"+version, "")
		assert.JSONEq(t, empty, reply)
	}
	_, reply := c.do("GET", "/v1/vpcs?"+version, "")
	assert.Contains(t, reply, ibmsim.DefaultAccount().VPCs[0].ID)
}
