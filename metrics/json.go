package metrics

import (
	"encoding/json"
	"maps"

	"github.com/mnistridge/mnistridge/internal/finite"
)

// Measures returns the single numbers that sum up a score, by their names in JSON. Those that have no finite value
// are left out.
func (s Score) Measures() map[string]float64 {
	measures := map[string]float64{
		"total":             float64(s.Total),
		"balanced_accuracy": s.BalancedAccuracy(),
		"macro_f1":          s.MacroF1(),
		"auc":               s.AUC(),
		"rmse":              s.RMSE(),
		"mae":               s.MAE(),
		"r2":                s.R2(),
	}
	if s.Counts != nil {
		measures["correct"] = float64(s.Correct)
		measures["indeterminate"] = float64(s.Indeterminate)
		measures["majority"] = float64(s.Majority().Support)
		if s.Unknown > 0 {
			measures["unknown"] = float64(s.Unknown)
		}
	}
	if rows, ok := s.Top5(); ok {
		measures["top5"] = float64(rows)
	}
	maps.DeleteFunc(measures, func(_ string, value float64) bool { return finite.Not(value) })
	return measures
}

// Fields returns the [Score.Measures], with the confusion matrix and the measures of each class or target.
func (s Score) Fields() map[string]any {
	fields := map[string]any{}
	for name, value := range s.Measures() {
		fields[name] = value
	}
	for _, name := range []string{"total", "correct", "indeterminate", "majority", "unknown", "top5"} {
		if count, ok := fields[name].(float64); ok {
			fields[name] = int(count)
		}
	}
	if s.Counts != nil {
		fields["per_class"] = s.PerClass
		if s.Confusion != nil {
			fields["confusion"] = s.Confusion
		}
	}
	if s.Errors != nil {
		each := make([]map[string]float64, len(s.Targets))
		for j, t := range s.Targets {
			each[j] = map[string]float64{"rmse": t.RMSE(), "mae": t.MAE(), "r2": t.R2()}
		}
		fields["targets"] = each
	}
	return fields
}

// MarshalJSON writes the score's [Score.Fields].
func (s Score) MarshalJSON() ([]byte, error) { return json.Marshal(s.Fields()) }

// MarshalJSON writes the class's name, precision, recall, F1 and support.
func (c Class) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Class     string  `json:"class"`
		Precision float64 `json:"precision"`
		Recall    float64 `json:"recall"`
		F1        float64 `json:"f1"`
		Support   int     `json:"support"`
	}{c.Name, c.Precision(), c.Recall(), c.F1(), c.Support})
}
