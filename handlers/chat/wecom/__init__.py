"""WeCom's messages and clicks, read into our own types.
They come only over the long connection, which the robot's secret opened."""
