package sandbox

import "github.com/joinery/joinery/ibmcloud/ibmsim"

// BadDayFaults are the simulator's usual faults, and calls that hang.
func BadDayFaults() []ibmsim.Fault {
	return []ibmsim.Fault{
		ibmsim.FaultThrottle, ibmsim.FaultEdgeThrottle, ibmsim.FaultServerError, ibmsim.FaultEdgeError,
		ibmsim.FaultReset, ibmsim.FaultHang, ibmsim.FaultLostReply, ibmsim.FaultExpiredToken,
	}
}

// Total adds up the simulator's counts of calls or of failures.
func Total[K comparable](counts map[K]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}
