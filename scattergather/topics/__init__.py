"""Topic trees and their operation log."""
