// Package training holds what every fit shares: its settings, feature map, rows and sums.
package training
