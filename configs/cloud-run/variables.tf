variable "project" {
  description = "The project that runs the job and holds its store."
  type        = string
}

variable "region" {
  description = "The region of the job, its schedule and its store."
  type        = string
}

variable "image" {
  description = "An image built from driftaudit's Dockerfile."
  type        = string
}

variable "configuration" {
  description = "The text of the configuration file. It must say `store: $${STORE}`."
  type        = string

  validation {
    condition     = strcontains(var.configuration, "$${STORE}")
    error_message = "A job has no disk, so the configuration needs `store: $${STORE}`."
  }
}

variable "secrets" {
  description = "For each other variable in the configuration, the id of a Secret Manager secret in the job's project."
  type        = map(string)
  default     = {}
}

variable "audited_projects" {
  description = "The projects whose resources the states hold."
  type        = set(string)
}

variable "state_buckets" {
  description = "The buckets that hold the states."
  type        = set(string)
}

variable "workload_organization" {
  description = "The organization's number, if the states hold Assured Workloads."
  type        = string
  default     = null
}

variable "changed_by" {
  description = "Let the job read logs, for `changed_by: true`."
  type        = bool
  default     = false
}

variable "schedule" {
  description = "When to audit, as a cron expression in UTC."
  type        = string
  default     = "*/15 * * * *"
}

variable "shards" {
  description = "How many tasks share the stacks."
  type        = number
  default     = 1
}
