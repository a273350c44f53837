#pragma once

void launch(const uint8_t *input, uint8_t *output, int width, int height);
