/*
 * One live line on the terminal that standard error shares with the profiled program. It sits on
 * the bottom row, which is taken out of the scrolling region, so the program's output and prompts
 * scroll above it untouched and none of it reaches the scrollback. It gives way whenever we are in
 * the background or a program takes the terminal out of line mode.
 */
#pragma once

/* `text` is plain ASCII. Draws nothing where the line does not belong, and never waits. */
void status_line_show(const char *text);

/* Gives the row back. */
void status_line_hide(void);
