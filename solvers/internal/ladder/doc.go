// Package ladder solves a symmetric system to six digits. Normal equations square the condition
// number κ, so a solve climbs until its rung can promise them:
//
//  1. float64; with sums that are better than float64, also after refinement;
//  2. double-double;
//  3. a [Failure].
package ladder
