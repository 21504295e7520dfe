package metrics

import "fmt"

// String returns the score on one line: a classifier's accuracy and counts, or a
// regression's RMSE and R² over all its targets.
func (s Score) String() string {
	switch {
	case s.Total == 0:
		return "no rows"
	case s.Counts != nil:
		text := fmt.Sprintf("%.2f%% right (%d of %s", 100*s.Accuracy(), s.Correct, rows(s.Total))
		if s.Indeterminate > 0 {
			text += fmt.Sprintf("; %d indeterminate", s.Indeterminate)
		}
		if s.Unknown > 0 {
			text += fmt.Sprintf("; %d of an unknown class", s.Unknown)
		}
		return text + ")"
	case s.Errors != nil:
		return fmt.Sprintf("RMSE %.6g, R² %.6f (%s)", s.RMSE(), s.R2(), rows(s.Total))
	}
	return rows(s.Total)
}

func rows(n int) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", n)
}
