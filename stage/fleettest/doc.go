// Package fleettest holds only tests. They run the built program and real NATS
// servers as processes, kill and freeze them, and read the result stream as any
// other program would. They need Linux.
//
// The flags -faults, -seed and -soak select the long forms; see docs/fault-tests.md.
package fleettest
