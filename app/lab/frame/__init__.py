"""The window's frame: menus, dialogs, notices and the open study."""
