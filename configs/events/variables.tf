variable "project" {
  description = "The project that holds the topic and the subscriptions."
  type        = string
}

variable "service_account" {
  description = "The email address of the account that driftaudit runs as."
  type        = string
}

variable "projects" {
  description = "The projects to hear of."
  type        = set(string)
  default     = []
}

variable "folders" {
  description = "The numbers of the folders to hear of, with all that is in them."
  type        = set(string)
  default     = []
}

variable "organizations" {
  description = "The numbers of the organizations to hear of, with all that is in them."
  type        = set(string)
  default     = []
}

variable "state_buckets" {
  description = "For each bucket that holds states, the project that it is in."
  type        = map(string)
  default     = {}
}

variable "shards" {
  description = "How many daemons share the stacks. Each needs every message, so each has a subscription."
  type        = number
  default     = 1
}
