//! Reading, shaping and converting logs.
