"""Tables, frames and exports."""
