package metrics

import "encoding/json"

// Fields returns a classifier's counts, or a regression's RMSE and R² over all
// targets and for each, by their names in JSON.
func (s Score) Fields() map[string]any {
	fields := map[string]any{"total": s.Total}
	if s.Counts != nil {
		fields["correct"] = s.Correct
		fields["indeterminate"] = s.Indeterminate
		if s.Confusion != nil {
			fields["confusion"] = s.Confusion
		}
		if s.Unknown > 0 {
			fields["unknown"] = s.Unknown
		}
	}
	if s.Errors != nil {
		each := make([]map[string]float64, len(s.Targets))
		for j, t := range s.Targets {
			each[j] = map[string]float64{"rmse": t.RMSE(), "r2": t.R2()}
		}
		fields["rmse"] = s.RMSE()
		fields["r2"] = s.R2()
		fields["targets"] = each
	}
	return fields
}

// MarshalJSON writes the score's [Score.Fields].
func (s Score) MarshalJSON() ([]byte, error) { return json.Marshal(s.Fields()) }
