infini_ops_operator_sources(operator_sources)
infini_ops_add_objects(infiniops_accelerator runtime.cc staging.cc workspace.cc ${operator_sources})
