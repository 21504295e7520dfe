package job

import (
	"fmt"
	"math"
	"strings"

	"github.com/mnistridge/mnistridge/metrics"
)

// A MetricStyle is how tables and charts show a metric.
type MetricStyle struct {
	Name    string
	format  string
	percent bool
}

// MetricStyles has the style of each metric.
var MetricStyles = map[metrics.Metric]MetricStyle{
	metrics.Accuracy:         {Name: "accuracy", format: "%.2f%%", percent: true},
	metrics.BalancedAccuracy: {Name: "balanced accuracy", format: "%.2f%%", percent: true},
	metrics.MacroF1:          {Name: "macro F1", format: "%.4f"},
	metrics.AUC:              {Name: "AUC", format: "%.4f"},
	metrics.RMSE:             {Name: "RMSE", format: "%.6g"},
	metrics.MAE:              {Name: "MAE", format: "%.6g"},
	metrics.R2:               {Name: "R²", format: "%.6f"},
}

// shown returns a value in the unit in which it is shown.
func (s MetricStyle) shown(value float64) float64 {
	if s.percent {
		return 100 * value
	}
	return value
}

// Cell returns a value for a table, or nothing if it is NaN.
func (s MetricStyle) Cell(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return fmt.Sprintf(s.format, s.shown(value))
}

// axis returns the label of a chart's axis.
func (s MetricStyle) axis() string {
	label := strings.ToUpper(s.Name[:1]) + s.Name[1:]
	if s.percent {
		label += " (%)"
	}
	return label
}
