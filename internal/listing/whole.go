package listing

import (
	"cmp"
	"encoding/json"
	"math"
	"reflect"
)

// Whole is an integer that may have been written as 8.0 or "8" by a tool on the way.
type Whole int

// UnmarshalJSON reads null as 0.
func (w *Whole) UnmarshalJSON(data []byte) error {
	var text json.Number
	err := json.Unmarshal(data, &text)
	value, _ := cmp.Or(text, "0").Float64() // Out of range gives an infinity, which is refused below.
	if err != nil || value != math.Trunc(value) || math.Abs(value) > math.MaxInt32 {
		return &json.UnmarshalTypeError{Value: "value that is not a whole number", Type: reflect.TypeFor[int]()}
	}
	*w = Whole(value)
	return nil
}
