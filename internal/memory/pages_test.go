package memory

import (
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/internal/parallel"
)

func TestMappingPagesKeepsTheirContents(t *testing.T) {
	buffer := slices.Repeat([]float64{-1.5}, 3*hugePage/8+1)
	MapPages(parallel.Team{Workers: 3}, buffer[:hugePage/8], nil, buffer[hugePage/8:])
	if slices.Min(buffer) != -1.5 || slices.Max(buffer) != -1.5 {
		t.Error("the contents changed")
	}
}
