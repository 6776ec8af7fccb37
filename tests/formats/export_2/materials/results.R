# Repeats the tests of Atrium's Results page from this export's tables.
#
#   install.packages(c("lmerTest", "emmeans", "psych"))
#   Then, in the export's folder:  Rscript materials/results.R
#
# The first part is the same for every study. The calls at the end are this study's models.

suppressMessages({
  library(lmerTest)
  library(emmeans)
})
emm_options(lmer.df = "satterthwaite", lmerTest.limit = Inf, msg.interaction = FALSE)

read_table <- function(name) {
  rows <- read.csv(
    file.path("data", paste0("description-", name, "_data.csv")),
    colClasses = "character", na.strings = "", check.names = FALSE, encoding = "UTF-8"
  )
  # The export puts an apostrophe before text that a spreadsheet would take for a formula.
  rows[] <- lapply(rows, sub, pattern = "^'(['[:space:]]*[=+@-])", replacement = "\\1")
  rows
}
counted <- function(rows) rows[is.na(rows$left_out), ]

people <- counted(read_table("participants"))
clips <- read_table("clips")
all_ratings <- read_table("ratings")
responses <- counted(read_table("questionnaire"))
of_clip <- function(ids, column) clips[[column]][match(ids, clips$clip)]
differences <- NULL

ratings <- function() {
  rows <- counted(all_ratings)
  data.frame(rows[c("participant", "agent", "task", "clip")], value = as.numeric(rows$value))
}

# A score is the mean of the items, for whoever answered half of them or more.
scale_scores <- function(items, asked, about) {
  rows <- responses[responses$item %in% items & responses$asked == asked & !is.na(responses$score), ]
  rows$task <- of_clip(rows$clip, "task")
  keys <- rows[c("participant", about)]
  unit <- do.call(paste, c(keys, sep = "\t"))
  scores <- tapply(as.numeric(rows$score), list(unit, rows$item), mean)
  answered <- rowSums(!is.na(scores))
  scores <- scores[2 * answered >= max(answered), , drop = FALSE]
  result <- keys[match(rownames(scores), unit), , drop = FALSE]
  result$value <- rowMeans(scores, na.rm = TRUE)
  structure(result, scores = scores)
}

report_reliability <- function(measure, rows) {
  alpha <- suppressWarnings(psych::alpha(attr(rows, "scores"), warnings = FALSE, delete = FALSE))
  cat(sprintf("\n%s: Cronbach's alpha = %.4f\n", measure, alpha$total$raw_alpha))
}

# 1 if agent a won, -1 if it lost, and otherwise 0. Pairs that a model chose are left out.
comparisons <- function(a, b) {
  rows <- counted(read_table("comparisons"))
  left <- of_clip(rows$left_clip, "agent")
  right <- of_clip(rows$right_clip, "agent")
  wanted <- !rows$chosen_by %in% "active" & ((left == a & right == b) | (left == b & right == a))
  for_left <- (rows$outcome == "left") - (rows$outcome == "right")
  data.frame(
    participant = rows$participant, task = rows$task, count = as.numeric(rows$count),
    clip_a = ifelse(left == a, rows$left_clip, rows$right_clip),
    clip_b = ifelse(left == a, rows$right_clip, rows$left_clip),
    value = ifelse(left == a, for_left, -for_left)
  )[wanted, ]
}

# One row for each person and clip, with that person's conditions, order and covariate.
prepared <- function(rows) {
  weight <- if (is.null(rows[["count"]])) rep(1, nrow(rows)) else rows[["count"]]
  keys <- rows[setdiff(names(rows), c("value", "count"))]
  rows <- aggregate(data.frame(value = weight * rows$value, weight), keys, sum)
  rows$value <- rows$value / rows$weight
  for (name in names(conditions)) {
    level <- people[[conditions[[name]]]][match(rows$participant, people$participant)]
    rows[[name]] <- ifelse(is.na(level), "no condition", level)
  }
  if (!is.null(rows[["agent"]])) {
    shown <- all_ratings[toupper(all_ratings$practice) != "TRUE", ]
    shown <- shown[order(as.numeric(shown$position)), ]
    first <- shown$agent[match(rows$participant, shown$participant)]
    rows$order <- ifelse(rows$agent == first, "first", "later")
  }
  if (!is.null(covariate)) {
    score <- covariate$value[match(rows$participant, covariate$participant)]
    rows$covariate <- ifelse(is.na(score), mean(covariate$value), score)
  }
  # Levels go in the same order on every computer, so that no difference changes its sign.
  rows[] <- lapply(rows, function(x) {
    if (is.character(x)) factor(x, sort(unique(x), method = "radix")) else x
  })
  rows
}

fitted_model <- function(measure, rows, formula) {
  cat("\n==", measure, "==\n")
  print(formula, showEnv = FALSE)
  rows <- prepared(rows)
  if (is.null(findbars(formula))) {
    return(do.call(lm, list(formula, rows)))
  }
  model <- suppressMessages(do.call(lmer, list(formula, rows)))
  print(VarCorr(model))
  model
}

keep <- function(measure, factor, contrast, found) {
  found <- as.data.frame(summary(found, infer = TRUE, adjust = "none"))
  if (is.null(contrast)) contrast <- as.character(found$contrast)
  differences <<- rbind(differences, data.frame(
    measure, factor, contrast, estimate = found[[2]], error = found$SE, df = found$df,
    low = found$lower.CL, high = found$upper.CL, p = found$p.value
  ))
}

# A measure that cannot be tested, such as one with no variance, does not stop the others.
test_levels <- function(measure, rows, formula, factors) try({
  model <- fitted_model(measure, rows, formula)
  for (name in factors) keep(measure, name, NULL, pairs(emmeans(model, name, nesting = NULL)))
  if (!"order" %in% factors) print(if (inherits(model, "lm")) joint_tests(model) else anova(model))
})

test_lead <- function(a, b, formula) try({
  model <- fitted_model(paste("comparison:", a, "-", b), comparisons(a, b), formula)
  keep("comparison", "agent", paste(a, "-", b), emmeans(model, ~1, nesting = NULL))
  if (!inherits(model, "lm")) print(anova(model))
})

report_differences <- function() {
  if (is.null(differences)) return(cat("There is no difference to test.\n"))
  differences$p_adjusted <<- ave(
    differences$p, differences$measure, differences$factor, FUN = function(p) p.adjust(p, "holm")
  )
  cat("\n== Differences ==\n")
  print(differences, digits = 4, row.names = FALSE)
}

# This study ----------------------------------------------------------------------------------------
conditions <- list(condition = "condition")
covariate <- scale_scores(c("attitude_1", "attitude_2", "attitude_3", "attitude_4"), "before", c())

rows <- ratings()
test_levels("rating", rows, value ~ agent + condition + covariate + (1 | participant) + (1 | participant:agent) + (1 | clip) + (1 | clip:condition), c("agent", "condition"))
test_levels("rating", rows, value ~ agent + condition + order + covariate + (1 | participant) + (1 | participant:agent) + (1 | clip) + (1 | clip:condition) + (1 | clip:order), "order")

rows <- scale_scores(c("impression_1", "impression_2", "impression_3", "impression_4"), "after_agent", c("agent"))
try(report_reliability("impression", rows))
test_levels("impression", rows, value ~ agent + condition + agent:condition + covariate + (1 | participant), c("agent", "condition"))
test_levels("impression", rows, value ~ agent + condition + order + agent:condition + covariate + (1 | participant), "order")

rows <- scale_scores(c("attitude_1", "attitude_2", "attitude_3", "attitude_4"), "before", c())
try(report_reliability("attitude", rows))
test_levels("attitude", rows, value ~ condition, c("condition"))

test_lead("careful", "quick", value ~ condition + covariate + (1 | participant) + (1 | clip_a) + (1 | clip_a:condition) + (1 | clip_b) + (1 | clip_b:condition))
report_differences()
