package main

import "fmt"

// counted returns such as "1 route" or "2 routes".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
