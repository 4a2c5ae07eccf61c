//! Model runs, against a stand-in server on loopback.
