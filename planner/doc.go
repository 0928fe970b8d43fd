// Package planner makes decisions about a finished map. It uses no network,
// and no files but the readers and writers passed in.
//
// [ReadMap] reads a saved map, mapstage's or another mapper's, and refuses one
// that contradicts itself. [Plan] gives each of its rows a [Disposition] under a
// [Policy], and [Select] does the same for rows that are still in memory.
// Packages diff, audit and export report on what [ReadMap] returns.
package planner
