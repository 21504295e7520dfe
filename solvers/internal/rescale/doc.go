// Package rescale centres and scales rows and matrices without losing digits.
package rescale
