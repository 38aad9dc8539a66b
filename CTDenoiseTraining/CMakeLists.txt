set(MODULE_NAME CTDenoiseTraining)

# Slicer installs only what is listed here; a test checks that nothing is missing.
set(MODULE_PYTHON_SCRIPTS
  CTDenoiseTraining.py
  CTDenoiseTrainingSlicer/__init__.py
  CTDenoiseTrainingSlicer/curves.py
  CTDenoiseTrainingSlicer/exclusions.py
  CTDenoiseTrainingSlicer/fit.py
  CTDenoiseTrainingSlicer/fit_views.py
  CTDenoiseTrainingSlicer/panel.py
  CTDenoiseTrainingSlicer/practice.py
  CTDenoiseTrainingSlicer/project.py
  CTDenoiseTrainingSlicer/steps/__init__.py
  CTDenoiseTrainingSlicer/steps/base.py
  CTDenoiseTrainingSlicer/steps/cases.py
  CTDenoiseTrainingSlicer/steps/compare.py
  CTDenoiseTrainingSlicer/steps/dataset.py
  CTDenoiseTrainingSlicer/steps/detached.py
  CTDenoiseTrainingSlicer/steps/inspection.py
  CTDenoiseTrainingSlicer/steps/register.py
  CTDenoiseTrainingSlicer/steps/study.py
  CTDenoiseTrainingSlicer/steps/train.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/CTDenoiseTraining.png
  Resources/UI/CTDenoiseTrainingCases.ui
  Resources/UI/CTDenoiseTrainingCompare.ui
  Resources/UI/CTDenoiseTrainingDataset.ui
  Resources/UI/CTDenoiseTrainingFooter.ui
  Resources/UI/CTDenoiseTrainingInspect.ui
  Resources/UI/CTDenoiseTrainingRegister.ui
  Resources/UI/CTDenoiseTrainingStudy.ui
  Resources/UI/CTDenoiseTrainingTrain.ui
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
