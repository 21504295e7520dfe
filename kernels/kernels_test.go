package kernels_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/kernels"
)

// Under an emulator, CI says which back end the emulated CPU must get.
func TestExpectedBackend(t *testing.T) {
	want := os.Getenv("MNISTRIDGE_EXPECT_KERNEL")
	if want == "" {
		t.Skip("MNISTRIDGE_EXPECT_KERNEL is not set")
	}
	if got := kernels.Best().Name(); got != want {
		t.Fatalf("chose %s, want %s", got, want)
	}
}

func TestLookup(t *testing.T) {
	for _, want := range kernels.Available() {
		if got, err := kernels.Lookup(want.Name()); got != want || err != nil {
			t.Errorf("Lookup(%q) = %v, %v", want.Name(), got, err)
		}
	}
	if _, err := kernels.Lookup("mmx"); err == nil || !strings.Contains(err.Error(), "portable") {
		t.Errorf("the error %v does not list the choices", err)
	}
}

func ExampleLookup() {
	backend, err := kernels.Lookup("portable")
	if err != nil {
		panic(err)
	}
	fmt.Println(backend.Name(), backend.Sizes().Strip, "×", backend.Sizes().TileCols)
	// Output: portable 4 × 12
}
