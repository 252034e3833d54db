package lab_test

import (
	"os"
	"testing"

	"github.com/joinery/joinery/internal/lab"
)

func TestMain(m *testing.M) { os.Exit(lab.Main(m)) }
