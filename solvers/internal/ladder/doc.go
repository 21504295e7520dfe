// Package ladder solves a symmetric system to six digits. Normal equations square the condition
// number κ, so a solve climbs until its [Rung] can promise them:
//
//  1. a matrix that was summed in float32, with its solution refined against the rows;
//  2. float64;
//  3. the same factor, with its solution refined against better sums, or against the rows;
//  4. double-double;
//  5. a [Failure].
package ladder
