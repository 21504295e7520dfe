// Package ridge solves ridge regression in its primal and dual forms, and cross-validates it without refitting.
package ridge
