package remedy

import (
	"errors"

	"github.com/mnistridge/mnistridge/sums"
)

func forFeatures(err error) string {
	if errors.Is(err, sums.ErrOtherFeatures) {
		return "make the sums again with the same --scale and --order"
	}
	return ""
}
