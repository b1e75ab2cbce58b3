"""Logs from elsewhere (tables, ROS bags and serial captures) as the controller's samples."""
