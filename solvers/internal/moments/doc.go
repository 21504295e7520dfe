// Package moments derives class means and scatter matrices from sums, and judges which features
// are constant or dependent.
package moments
