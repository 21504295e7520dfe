package remedy

import (
	"errors"

	"github.com/mnistridge/mnistridge/internal/budget"
)

func forMemory(err error) string {
	if errors.As(err, new(*budget.ExceededError)) {
		return "ask for less, or raise --max-memory"
	}
	return ""
}
