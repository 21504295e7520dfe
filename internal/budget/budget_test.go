package budget

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestDefaultFollowsTheContainer(t *testing.T) {
	none := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for name, test := range map[string]struct {
		total     uint64
		container memlimit.Provider
		want      float64
	}{
		"small container": {64 << 30, memlimit.Limit(512 << 20), 256 << 20},
		"large container": {8 << 30, memlimit.Limit(64 << 30), 4 << 30},
		"no container":    {8 << 30, none, 4 << 30},
		"unknown machine": {0, memlimit.Limit(512 << 20), 256 << 20},
		"nothing known":   {0, none, math.Inf(1)},
	} {
		if got := halfOfLeast(test.total, test.container); got != test.want {
			t.Errorf("%s: the limit is %v, want %v", name, got, test.want)
		}
	}
}

func TestDefaultIsReadOnce(t *testing.T) {
	if allocations := testing.AllocsPerRun(10, func() { Limit(0).Bytes() }); allocations > 0 {
		t.Errorf("each use allocates %v times", allocations)
	}
}

func TestCheck(t *testing.T) {
	if err := Limit(1024).Check(1024, "the fit"); err != nil {
		t.Errorf("work at the limit is refused: %v", err)
	}
	err := Limit(1024).Check(2048, "the fit")
	if !errors.As(err, new(*ExceededError)) || !strings.HasPrefix(err.Error(), "the fit needs about 2.0 KiB") {
		t.Errorf("got %v", err)
	}
}
