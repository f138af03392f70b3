"""Devices that print lines of text: the serial port and the pipe."""
